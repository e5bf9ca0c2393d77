/** The CSI Controller service: checks each request, and does its work on a file system. */
@NullMarked
package io.jfscsi.csi.controller.service;

import org.jspecify.annotations.NullMarked;
