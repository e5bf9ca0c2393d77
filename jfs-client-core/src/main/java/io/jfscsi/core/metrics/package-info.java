/** What a client counts, and the Prometheus endpoint that serves it. */
@NullMarked
package io.jfscsi.core.metrics;

import org.jspecify.annotations.NullMarked;
