// Go whose stacks grow and move, and whose calls change threads, while they are timed.
package main

import (
	"os"
	"sync"
	"time"
)

//go:noinline
func descend(depth int) int {
	var room [128]int
	room[depth%128] = 1
	if depth == 0 {
		return 0
	}
	return descend(depth-1) + room[depth%128]
}

//go:noinline
func greet(name string, milliseconds int) int {
	time.Sleep(time.Duration(milliseconds) * time.Millisecond)
	return len(name)
}

//go:noinline
func finish(status int) {
	for {
		os.Exit(status)
	}
}

func main() {
	var group sync.WaitGroup
	for i := 1; i <= 4; i++ {
		group.Add(1)
		go func(i int) {
			defer group.Done()
			if descend(99) != 99 || greet("gopher", 50*i) != 6 {
				os.Exit(1)
			}
		}(i)
	}
	group.Wait()
	finish(0)
}
