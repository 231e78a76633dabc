import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Run with `java PrestartWithoutEnd.java`. Exits 0 if this JDK goes on starting threads for a core
 * of two. The factory does nothing but wait until the previous thread has timed out.
 */
public final class PrestartWithoutEnd {
  private static final int ENOUGH = 200;
  private static int made = 0;
  private static Thread previous = null;

  private static Thread slowFactory(Runnable worker) {
    if (++made > ENOUGH) return null; // the only way out
    try {
      if (previous != null) previous.join();
    } catch (InterruptedException error) {
      throw new IllegalStateException(error);
    }
    previous = new Thread(worker);
    return previous;
  }

  public static void main(String[] arguments) {
    var pool = new ThreadPoolExecutor(2, 2, 1, TimeUnit.MILLISECONDS,
        new LinkedBlockingQueue<Runnable>(), PrestartWithoutEnd::slowFactory);
    pool.allowCoreThreadTimeOut(true);
    int started = pool.prestartAllCoreThreads();
    System.out.printf("Java %s prestarts %d threads for a core of 2%n", Runtime.version(), started);
    System.exit(started == ENOUGH ? 0 : 1);
  }
}
