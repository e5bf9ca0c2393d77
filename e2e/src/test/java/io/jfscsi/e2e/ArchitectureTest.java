package io.jfscsi.e2e;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What each module knows nothing of. */
class ArchitectureTest {
  private static final JavaClasses PROJECT =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .withImportOption(location -> !location.contains("-tests.jar"))
          .importPackages("io.jfscsi");

  private static final List<String> FUSE = List.of("io.jfscsi.mount..", "ru.serce.jnrfuse..");
  private static final List<String> KUBERNETES = List.of("io.jfscsi.csi..", "io.fabric8..");
  private static final List<String> GRPC = List.of("io.grpc..");
  private static final List<String> REDIS_AND_S3 =
      List.of(
          "redis.clients..",
          "software.amazon..",
          "io.jfscsi.core.meta..",
          "io.jfscsi.core.store..",
          "io.jfscsi.core.block..");

  @Test
  void theLibraryKnowsNothingOfFuseOrKubernetes() {
    keepApart("io.jfscsi.core..", FUSE, KUBERNETES, GRPC);
  }

  @Test
  void theMountKnowsNothingOfKubernetesOrGrpc() {
    keepApart("io.jfscsi.mount..", KUBERNETES, GRPC);
  }

  @Test
  void theSharedCsiCodeKnowsNothingOfFuse() {
    keepApart("io.jfscsi.csi.common..", FUSE);
  }

  @Test
  void theControllerKnowsNothingOfFuse() {
    keepApart("io.jfscsi.csi.controller..", FUSE);
  }

  @Test
  void theNodePluginKnowsNothingOfRedisOrS3() {
    keepApart("io.jfscsi.csi.node..", REDIS_AND_S3);
  }

  @SafeVarargs
  private static void keepApart(String module, List<String>... subjects) {
    noClasses()
        .that()
        .resideInAPackage(module)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(Arrays.stream(subjects).flatMap(List::stream).toArray(String[]::new))
        .check(PROJECT);
  }
}
