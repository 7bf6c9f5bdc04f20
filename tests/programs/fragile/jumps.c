/* Leaves calls by longjmp, the last time for good and long before it ends. One call exits. Prints "caught=2". */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static jmp_buf back;
static int caught;

__attribute__((noipa)) int attempt(int item) {
  if (item % 2) longjmp(back, 1);
  return item + 100;
}

__attribute__((noipa)) int deeper(int item) {
  volatile char room[256] = {0};
  return attempt(item) + room[0];
}

__attribute__((noipa)) int quit(int status) {
  printf("caught=%d\n", caught);
  exit(status);
}

int main(void) {
  for (volatile int item = 0; item < 4; item++) {
    if (setjmp(back) == 0) {
      deeper(item);
    } else {
      caught++;
    }
  }
  usleep(600000);
  return quit(0);
}
