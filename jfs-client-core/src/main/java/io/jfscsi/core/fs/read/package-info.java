/** Reading files: chunk maps, readahead within and across files, and compaction. */
@NullMarked
package io.jfscsi.core.fs.read;

import org.jspecify.annotations.NullMarked;
