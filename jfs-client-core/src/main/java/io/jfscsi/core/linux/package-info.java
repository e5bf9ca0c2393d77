/** The Linux system calls that Java lacks, for x86-64 and arm64. */
@NullMarked
package io.jfscsi.core.linux;

import org.jspecify.annotations.NullMarked;
