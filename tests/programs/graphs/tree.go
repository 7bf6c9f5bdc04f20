// Eight goroutines take turns within handle, on few threads. Each grows its stack, and recovers from a panic.
package main

import (
	"fmt"
	"runtime"
	"sync"
)

//go:noinline
func token(n int) int { return n + 1 }

//go:noinline
func fib(n int) int {
	var room [4096]int
	room[n] = n
	if n < 2 {
		return room[n]
	}
	return fib(n-1) + fib(n-2)
}

//go:noinline
func parse(n int) int {
	first := token(n)
	runtime.Gosched()
	return first + token(n)
}

//go:noinline
func fail() { panic("no") }

//go:noinline
func attempt() {
	defer func() { _ = recover() }()
	fail()
}

//go:noinline
func handle(n int) int {
	sum := parse(n)
	attempt()
	return sum + fib(3)
}

func main() {
	var group sync.WaitGroup
	var sums [8]int
	for n := range sums {
		group.Add(1)
		go func(n int) {
			sums[n] = handle(n)
			group.Done()
		}(n)
	}
	group.Wait()
	fmt.Println(sums)
}
