/** The controller's entry point, which puts its parts together. */
@NullMarked
package io.jfscsi.csi.controller;

import org.jspecify.annotations.NullMarked;
