/**
 * HTTP/1.1 on the caller's thread, with bodies moved straight between socket and off-heap memory.
 */
@NullMarked
package io.jfscsi.core.store.http;

import org.jspecify.annotations.NullMarked;
