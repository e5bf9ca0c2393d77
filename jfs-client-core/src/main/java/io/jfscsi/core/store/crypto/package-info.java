/** The envelope around every object of an encrypted volume. */
@NullMarked
package io.jfscsi.core.store.crypto;

import org.jspecify.annotations.NullMarked;
