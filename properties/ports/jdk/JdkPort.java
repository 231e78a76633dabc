import com.google.gson.Gson;
import com.google.gson.annotations.SerializedName;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;

/** The JDK's ThreadPoolExecutor as a port for `ctlpool conform`: see docs/conformance.md. */
public final class JdkPort {
  record Request(@SerializedName("do") String verb, int core, int max, String queue, int capacity,
      String policy, int keep_alive, boolean core_timeout, Map<String, List<String>> tasks,
      List<String> fail, List<String> no_thread, boolean pause, String step,
      Map<String, List<String>> clients, String thread) {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    Gson gson = new Gson();
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    Session session = null;
    for (String line; (line = input.readLine()) != null; ) {
      Request request = gson.fromJson(line, Request.class);
      switch (request.verb) {
        case "hello" -> {}
        case "new" -> {
          if (session != null) session.abandon();
          session = new Session(request);
        }
        case "step" -> session.step(request.step);
        case "start" -> request.clients.forEach(session::startClient);
        case "resume" -> session.monitor.resume(request.thread);
        default -> throw new IllegalArgumentException("unknown request " + line);
      }
      Thread.interrupted(); // a task that ran on this thread may have set the flag
      Object reply = request.verb.equals("hello")
          ? Map.of("version", 1, "name", "JDK " + Runtime.version())
          : session.awaitRest();
      System.out.write((gson.toJson(reply) + "\n").getBytes(StandardCharsets.UTF_8));
    }
  }
}
