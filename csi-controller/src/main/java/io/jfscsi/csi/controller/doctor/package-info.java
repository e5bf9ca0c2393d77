/** The command that finds out why a volume in a cluster does not work. */
@NullMarked
package io.jfscsi.csi.controller.doctor;

import org.jspecify.annotations.NullMarked;
