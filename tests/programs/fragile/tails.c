/* Functions that end by jumping to others: in this file, in libraries, through an IFUNC and through a pointer.
   One keeps a constant among its instructions. Prints "43 5 9 1 7 50115 -1". */
#include <stdio.h>
#include <string.h>

int visit(int (*action)(int), int item);

#define KEPT __attribute__((noipa))

KEPT void nothing(void) {}
KEPT int twice(int value) { return 2 * value; }
KEPT int near(int value) { return twice(value + 1); }
KEPT int in_library(int value) { return visit(twice, value); }
KEPT size_t length(const char* text) { return strlen(text); }
KEPT int by_pointer(int (*action)(int), int value) { return action ? action(value) : 7; }

KEPT int is_odd(unsigned number);
KEPT int is_even(unsigned number) { return number == 0 ? 1 : is_odd(number - 1); }
KEPT int is_odd(unsigned number) { return number == 0 ? 0 : is_even(number - 1); }

KEPT int choose(int which, int value) {
  switch (which) {
    case 0: return value + 3;
    case 1: return value * 5;
    case 2: return value ^ 9;
    case 3: return value - 11;
    case 4: return twice(value);
    case 5: return -value;
    default: return 0;
  }
}

int constant(void);
__asm__(
    ".text\n.globl constant\n.type constant, @function\nconstant:\n"
    "movzwl 1f(%rip), %eax; ret\n1: .byte 0xc3, 0xc3\n.size constant, . - constant\n");

int main(void) {
  for (int i = 0; i < 5; i++) twice(i), nothing();
  const int library = in_library(21);
  const int letters = (int)length("hello");
  const int pointer = by_pointer(twice, 3) + near(0) + 1;
  const int even = is_even(6);
  const int none = by_pointer(0, 0);
  printf("%d %d %d %d %d %d %d\n", library, letters, pointer, even, none, constant(), choose(5, 1));
}
