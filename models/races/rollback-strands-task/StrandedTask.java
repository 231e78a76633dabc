import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;

/**
 * Run with `java StrandedTask.java`. Exits 0 if this JDK accepts a task, never runs it and never
 * terminates. The thread factory does nothing but hold one call of execute at the right moment.
 */
public final class StrandedTask {
  public static void main(String[] arguments) throws InterruptedException {
    var inFactory = new CompletableFuture<Void>();
    var isShutDown = new CompletableFuture<Void>();
    ExecutorService pool = Executors.newFixedThreadPool(1, body -> {
      inFactory.complete(null);
      isShutDown.join();
      return new Thread(body);
    });

    Thread rival = new Thread(() -> {
      try {
        pool.execute(() -> {});
      } catch (RejectedExecutionException expected) {
        System.out.println("the first task is rejected, which is right");
      }
    });
    rival.start();
    inFactory.join(); // the rival has raised the worker count, and has no thread yet

    Future<?> accepted = pool.submit(() -> {});
    pool.shutdown();
    isShutDown.complete(null);
    rival.join();

    boolean hangs = !pool.awaitTermination(1, TimeUnit.SECONDS) && !accepted.isDone();
    System.out.printf("Java %s %s: %s%n", Runtime.version(),
        hangs ? "strands the accepted task" : "does not have this race", pool);
    System.exit(hangs ? 0 : 1);
  }
}
