/** TLS as the clients of stores and engines set it up. */
@NullMarked
package io.jfscsi.core.tls;

import org.jspecify.annotations.NullMarked;
