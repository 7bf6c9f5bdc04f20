// Runs for a second in one function.
package main

import "time"

var total int

//go:noinline
func addUp() {
	for i := 0; i < 500000; i++ {
		total += i
	}
}

//go:noinline
func serve() {
	for start := time.Now(); time.Since(start) < time.Second; {
		addUp()
	}
}

func main() {
	serve()
}
