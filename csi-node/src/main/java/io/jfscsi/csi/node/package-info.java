/** The node plugin: its process and its CSI service. */
@NullMarked
package io.jfscsi.csi.node;

import org.jspecify.annotations.NullMarked;
