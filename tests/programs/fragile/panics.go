// Four calls of dive, of which the second recovers from the panic of the fourth. Prints "result=51".
package main

import "fmt"

//go:noinline
func dive(depth int) (result int) {
	if depth == 1 {
		defer func() {
			recover()
			result = 50
		}()
	}
	if depth == 3 {
		panic("too deep")
	}
	return dive(depth+1) + 1
}

func main() {
	fmt.Printf("result=%d\n", dive(0))
}
