/** Turns a StorageClass and a claim into a volume's directory and attributes. */
@NullMarked
package io.jfscsi.csi.controller.claims;

import org.jspecify.annotations.NullMarked;
