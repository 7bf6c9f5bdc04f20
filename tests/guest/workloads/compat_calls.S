/* compat_calls [PROGRAM ARGUMENT...]: a 32-bit x86 program. It reads a byte, has a child call getppid 7 times, calls
   getpid 100 times, and then runs PROGRAM. On x86-64 those two numbers are semget and writev. */
.macro syscall32 number
  mov $\number, %eax
  int $0x80
.endm

.macro repeat times, number
  mov $\times, %esi
1:
  syscall32 \number
  dec %esi
  jnz 1b
.endm

.globl _start
_start:
  xor %ebx, %ebx
  lea -4(%esp), %ecx
  mov $1, %edx
  syscall32 3  /* read */
  syscall32 2  /* fork */
  test %eax, %eax
  jnz parent
  repeat 7, 64
  jmp finish
parent:
  mov %eax, %ebx
  xor %ecx, %ecx
  xor %edx, %edx
  syscall32 7  /* waitpid */
  repeat 100, 20
  lea 8(%esp), %ecx
  mov (%ecx), %ebx
  test %ebx, %ebx
  jz finish
  syscall32 11  /* execve */
finish:
  xor %ebx, %ebx
  syscall32 1  /* exit */
