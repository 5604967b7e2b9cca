//go:build !linux

package main

func pinClients(t *scope) { t.Fatal("only Linux can keep the clients on one core; use -pin=false") }
