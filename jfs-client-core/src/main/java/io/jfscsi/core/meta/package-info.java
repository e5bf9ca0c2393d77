/** Every file system rule, written once against the engine interface. */
@NullMarked
package io.jfscsi.core.meta;

import org.jspecify.annotations.NullMarked;
