/** The controller's entry point and its CSI service. */
@NullMarked
package io.jfscsi.csi.controller;

import org.jspecify.annotations.NullMarked;
