import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.stream.Collectors;

/**
 * The JDK as a contestant: see contestant.hpp. The arguments are the workload's name and then the
 * members of the load.
 */
public final class Contestant {
  enum Queue { LINKED, ARRAY, SYNCHRONOUS }

  record Load(int operations, int producers, int workers, int taskMicroseconds, int rate, int burst,
              boolean isPoisson, Queue queue) {}

  static double[] run(String workload, Load load) throws Exception {
    if (ServiceBench.LOADS.containsKey(workload)) return ServiceBench.run(workload, load);
    PoolBench bench = new PoolBench(load.operations(), load.producers(), load.workers());
    return new double[] {bench.run(workload) * 1e9 / load.operations()};
  }

  public static void main(String[] arguments) throws Exception {
    int[] numbers = Arrays.stream(arguments).skip(1).mapToInt(Integer::parseInt).toArray();
    Load load = new Load(numbers[0], numbers[1], numbers[2], numbers[3], numbers[4], numbers[5],
                         numbers[6] != 0, Queue.values()[numbers[7]]);
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
    while (requests.readLine() != null) {
      double[] figures = run(arguments[0], load);
      System.out.println(
          Arrays.stream(figures).mapToObj(Double::toString).collect(Collectors.joining(" ")));
    }
  }
}
