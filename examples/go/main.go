// Calls the module of ../apply with Go's own memory and a closure.
package main

import (
	"fmt"
	"log"
	"math"
	"os"
)

func root(x float64) (float64, error) {
	if x < 0 {
		return 0, fmt.Errorf("%g has no square root", x)
	}
	return math.Sqrt(x), nil
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: apply MODULE")
	}
	apply, err := Load(os.Args[1], "apply")
	if err != nil {
		log.Fatal(err)
	}
	defer apply.Close()

	values := []float64{1, 4, 9}
	if err := apply.Call(values, root); err != nil {
		log.Fatal(err)
	}
	fmt.Println(values) // [1 2 3]

	shift := 2.0
	err = apply.Call(values, func(x float64) (float64, error) { return root(x - shift) })
	fmt.Println(err) // value error: -1 has no square root
}
