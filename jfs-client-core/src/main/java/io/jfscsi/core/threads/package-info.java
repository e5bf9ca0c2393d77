/** Thread pools and waits. */
@NullMarked
package io.jfscsi.core.threads;

import org.jspecify.annotations.NullMarked;
