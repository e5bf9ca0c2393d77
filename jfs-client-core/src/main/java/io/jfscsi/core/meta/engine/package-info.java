/**
 * What a metadata engine must do: store typed records and apply checked commits. No file system
 * rule lives here.
 */
@NullMarked
package io.jfscsi.core.meta.engine;

import org.jspecify.annotations.NullMarked;
