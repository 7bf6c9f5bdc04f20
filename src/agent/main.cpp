#include "agent/program.h"

int main(int argc, char** argv) { return zond::agent::run_program(argc, argv); }
