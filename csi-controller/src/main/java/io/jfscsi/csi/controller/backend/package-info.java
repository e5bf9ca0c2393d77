/** Opens the file systems that Secrets name, finds volumes in them, and keeps them tidy. */
@NullMarked
package io.jfscsi.csi.controller.backend;

import org.jspecify.annotations.NullMarked;
