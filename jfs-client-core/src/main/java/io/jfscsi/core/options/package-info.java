/** The client's options as people type them: values, flags and comma-joined lists. */
@NullMarked
package io.jfscsi.core.options;

import org.jspecify.annotations.NullMarked;
