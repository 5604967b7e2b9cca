package connect

import (
	"testing"

	"mqbridge/testenv/bridge"
)

func TestMain(m *testing.M) { bridge.Main(m) }
