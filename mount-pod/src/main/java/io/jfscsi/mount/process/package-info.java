/**
 * The two processes of a mount: a supervisor that holds the device and the shared state, and a
 * worker that serves.
 */
@NullMarked
package io.jfscsi.mount.process;

import org.jspecify.annotations.NullMarked;
