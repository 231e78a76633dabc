import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Run with `java CancelledTimerHoldsPool.java`. Exits 0 if on this JDK a timer that is cancelled
 * just after the shutdown keeps the pool from terminating.
 */
public final class CancelledTimerHoldsPool {
  public static void main(String[] arguments) throws InterruptedException {
    var pool = new ScheduledThreadPoolExecutor(1);
    Future<?> timer = pool.schedule(() -> {}, 365, TimeUnit.DAYS);
    pool.shutdown();
    timer.cancel(false);

    boolean hangs = !pool.awaitTermination(500, TimeUnit.MILLISECONDS) && !pool.getQueue().isEmpty();
    System.out.printf("Java %s %s: %s%n", Runtime.version(),
        hangs ? "waits a year for a cancelled task" : "does not have this race", pool);
    System.exit(hangs ? 0 : 1);
  }
}
