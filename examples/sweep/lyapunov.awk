# The Lyapunov exponent of x -> rate * x * (1 - x): the mean logarithm of the map's slope along an orbit.
# Each line of input is a first x.
{
  x = $1
  for (i = 0; i < 1000; i++) x = rate * x * (1 - x)  # Lets the orbit settle.
  for (i = 0; i < steps; i++) {
    x = rate * x * (1 - x)
    slope = rate * (1 - 2 * x)
    sum += log(slope < 0 ? -slope : slope)
  }
}

END {
  exponent = sum / (steps * NR)
  printf "%s,%.3f,%s\n", rate, exponent, (exponent > 0 ? "chaotic" : "stable")
}
