int step(void) { return 1; }
