static volatile long sink;

void in_plugin(long rounds) {
  for (long i = 0; i < rounds; ++i) sink = i;
}
