/** The few types that every layer shares: errors, names and the volume's setting. */
@NullMarked
package io.jfscsi.core;

import org.jspecify.annotations.NullMarked;
