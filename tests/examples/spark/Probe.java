import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.io.ObjectInputFilter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;

/** Logs each scoring task that an executor is sent, and each model that it deserialises. */
public final class Probe implements SparkPlugin {
  private static final Map<String, String> EVENTS = Map.of("digits.Model", "load", "Score", "task");

  @Override
  public DriverPlugin driverPlugin() {
    return null;
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return new ExecutorPlugin() {
      @Override
      public void init(PluginContext context, Map<String, String> options) {
        ObjectInputFilter.Config.setSerialFilter(
            info -> {
              if (info.serialClass() != null) {
                log(context.executorID(), EVENTS.get(info.serialClass().getName()));
              }
              return ObjectInputFilter.Status.UNDECIDED;
            });
      }
    };
  }

  private static void log(String executor, String event) {
    if (event == null) {
      return;
    }
    String line = executor + " " + ProcessHandle.current().pid() + " " + event + "\n";
    try {
      Files.writeString(Path.of(System.getenv("PROBE_LOG")), line, CREATE, APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
