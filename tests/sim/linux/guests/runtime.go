// What Go's runtime asks of Linux: threads, futexes, the vDSO's clock, preemption by signals, and faults.
package main

import (
	"runtime"
	"time"
)

type node struct {
	next  *node
	value int
}

func sum(count int, results chan<- int) {
	var list *node
	for i := 1; i <= count; i++ {
		list = &node{list, i}
	}
	total := 0
	for ; list != nil; list = list.next {
		total += list.value
	}
	results <- total
}

func recovers(list *node) (value int) {
	defer func() {
		if recover() != nil {
			value = -1
		}
	}()
	return list.value
}

func main() {
	start := time.Now()
	results := make(chan int)
	for worker := 1; worker <= 4; worker++ {
		go sum(1000*worker, results)
	}
	println(<-results + <-results + <-results + <-results)
	runtime.GC()
	println(recovers(nil))
	// Only a signal can take the processor from this loop.
	go func() {
		for {
		}
	}()
	time.Sleep(time.Millisecond)
	println(time.Since(start) >= time.Millisecond, start.Year() >= 2025)
}
