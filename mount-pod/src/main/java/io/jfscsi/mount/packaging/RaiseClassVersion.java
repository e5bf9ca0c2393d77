package io.jfscsi.mount.packaging;

import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassFileVersion;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * Rewrites a jar's Java 5 classes as Java 8 ones, with the same code. An AOT cache cannot hold the
 * old kind, and loading picocli from its jar would add a tenth of a second to each start.
 */
final class RaiseClassVersion {
  private static final ClassTransform RAISE =
      ClassTransform.transformingMethodBodies(CodeTransform.ACCEPT_ALL)
          .andThen((builder, element) ->
              builder.with(
                  element instanceof ClassFileVersion
                      ? ClassFileVersion.of(ClassFile.JAVA_8_VERSION, 0)
                      : element));

  private RaiseClassVersion() {}

  public static void main(String[] args) throws IOException {
    Path jar = Path.of(args[0]);
    try (var loader = new URLClassLoader(new URL[] {jar.toUri().toURL()});
        FileSystem content = FileSystems.newFileSystem(jar);
        Stream<Path> files = Files.walk(content.getPath("/"))) {
      ClassFile tool =
          ClassFile.of(
              ClassFile.StackMapsOption.GENERATE_STACK_MAPS,
              ClassFile.ClassHierarchyResolverOption.of(
                  ClassHierarchyResolver.ofClassLoading(loader)));
      for (Path file : files.filter(path -> path.toString().endsWith(".class")).toList()) {
        var model = tool.parse(file);
        if (model.majorVersion() < ClassFile.JAVA_6_VERSION) {
          var time = Files.getLastModifiedTime(file);
          Files.write(file, tool.transformClass(model, RAISE));
          Files.setLastModifiedTime(file, time);
        }
      }
    }
  }
}
