package io.jfscsi.e2e.cluster;

import io.jfscsi.core.meta.record.Inodes;
import java.util.List;
import java.util.regex.Pattern;

/** What a sandbox's file system holds, seen without a mount. */
record StoredVolume(Sandbox box) {
  /** The names in the root directory, but for the controller's own. */
  List<String> topLevel() {
    return redis("hkeys", "d1").lines().filter(name -> !name.equals(".jfs-csi")).toList();
  }

  /** The keys of the first thousand objects, below the file system's name. */
  List<String> objects(String prefix) {
    String listing =
        box.cluster()
            .run(
                "curl",
                "--silent",
                "--fail",
                "--noproxy",
                "*",
                "--aws-sigv4",
                "aws:amz:us-east-1:s3",
                "--user",
                Cluster.MINIO_KEY + ":" + Cluster.MINIO_KEY,
                "--header",
                "x-amz-content-sha256: UNSIGNED-PAYLOAD",
                box.bucketUrl())
            .output();
    return Pattern.compile("<Key>[^/]*/([^<]*)</Key>")
        .matcher(listing)
        .results()
        .map(key -> key.group(1))
        .filter(key -> key.startsWith(prefix))
        .toList();
  }

  /** Makes it look as if all of the trash had been deleted, and last emptied, years ago. */
  void ageTrash() {
    redis(
        "eval",
        """
        for i, hour in ipairs(redis.call('hkeys', KEYS[1])) do
          redis.call('hset', KEYS[1], '2020-01-01-0' .. i, redis.call('hget', KEYS[1], hour))
          redis.call('hdel', KEYS[1], hour)
        end
        redis.call('del', KEYS[2])
        """,
        2,
        "d" + Inodes.TRASH,
        "lastCleanupTrash");
  }

  String redis(Object... command) {
    return box.cluster().run("redis-cli", "-e", "-u", box.metaUrl(), command).output();
  }
}
