import static java.nio.charset.StandardCharsets.UTF_8;

import io.jfscsi.core.Bytes;
import io.jfscsi.core.FsException;
import io.jfscsi.core.fs.FileOptions;
import io.jfscsi.core.fs.FileSystem;
import io.jfscsi.core.fs.Handle;
import io.jfscsi.core.meta.Caller;
import io.jfscsi.core.meta.NewNode;
import io.jfscsi.core.meta.record.Inodes;
import io.jfscsi.core.volume.Volume;
import io.jfscsi.core.volume.VolumeOptions;
import java.lang.foreign.MemorySegment;

/** Writes /greeting in the volume at a meta URL and reads it back, with no mount. */
class Greeting {
  void main(String[] args) throws FsException {
    try (Volume volume = Volume.open(args[0], VolumeOptions.defaults());
        FileSystem files = FileSystem.open(volume, FileOptions.defaults())) {
      int flags = Handle.READ_WRITE | Handle.TRUNCATE;
      Handle file =
          files
              .opening()
              .create(
                  Caller.ROOT, Inodes.ROOT, Bytes.of("greeting"), NewNode.file(0666, 022), flags, 0)
              .handle();
      try {
        files.write(file, 0, MemorySegment.ofArray("Hello from Java".getBytes(UTF_8)));
        files.flush(file); // Now it is stored, and every client that opens the file sees it.

        byte[] buffer = new byte[100];
        int count = files.read(file, 0, MemorySegment.ofArray(buffer));
        IO.println(new String(buffer, 0, count, UTF_8));
      } finally {
        files.release(file);
      }
    }
  }
}
