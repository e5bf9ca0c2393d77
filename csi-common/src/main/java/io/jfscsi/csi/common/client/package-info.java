/** Turns a volume's settings into the client's container, without any I/O. */
@NullMarked
package io.jfscsi.csi.common.client;

import org.jspecify.annotations.NullMarked;
