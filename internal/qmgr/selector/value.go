package selector

import (
	"encoding/hex"
	"strings"

	"mqbridge/mqcore/message"
)

// kind is a family of values that can be compared with each other.
type kind uint8

const (
	null kind = iota // a missing value, and so an unknown condition
	boolean
	number
	text
	bytes
)

func (k kind) String() string {
	return [...]string{"NULL", "a condition", "a number", "a string", "a byte string"}[k]
}

// width is one of Java's numeric types. Two operands are promoted to the later of theirs.
type width uint8

const (
	javaInt width = iota
	javaLong
	javaFloat
	javaDouble
)

type value struct {
	kind  kind
	width width
	truth bool
	whole int64
	real  float64
	text  string // of a string or a byte string

	// id is the MsgId, CorrelId or GroupId that a string stands for, if any.
	id *message.ID
	// inDescriptor says that id is a descriptor's own, and not read from a literal.
	inDescriptor bool
}

// valueOf converts what a message.Property may hold.
func valueOf(v any) value {
	switch v := v.(type) {
	case bool:
		return value{kind: boolean, truth: v}
	case int8:
		return value{kind: number, whole: int64(v)}
	case int16:
		return value{kind: number, whole: int64(v)}
	case int32:
		return value{kind: number, whole: int64(v)}
	case int64:
		return value{kind: number, width: javaLong, whole: v}
	case float32:
		return value{kind: number, width: javaFloat, real: float64(v)}
	case float64:
		return value{kind: number, width: javaDouble, real: v}
	case string:
		return value{kind: text, text: v}
	case []byte:
		return value{kind: bytes, text: string(v)}
	}
	return value{}
}

// stringLiteral also reads "ID:" and hex digits as an id, padded with zeros.
func stringLiteral(s string) value {
	v := valueOf(s)
	if digits, ok := strings.CutPrefix(s, "ID:"); ok {
		var id message.ID
		if data, err := hex.DecodeString(digits); err == nil && copy(id[:], data) == len(data) {
			v.id = &id
		}
	}
	return v
}

func (v value) is(truth bool) bool { return v.kind == boolean && v.truth == truth }

// promoted returns a number as a float or a double.
func (v value) promoted(to width) float64 {
	switch {
	case v.width >= javaFloat:
		return v.real
	case to == javaFloat:
		return float64(float32(v.whole))
	}
	return float64(v.whole)
}

// compare applies a comparator. Values of unlike kinds are neither equal nor unequal.
func compare(operator string, a, b value) value {
	switch to := max(a.width, b.width); {
	case a.kind == null || b.kind == null:
		return value{}
	case a.kind != b.kind:
		return valueOf(false)
	case a.kind == number && to <= javaLong:
		return valueOf(holds(operator, a.whole, b.whole))
	case a.kind == number:
		return valueOf(holds(operator, a.promoted(to), b.promoted(to)))
	}
	sameID := a.id != nil && b.id != nil && a.inDescriptor != b.inDescriptor && *a.id == *b.id
	equal := sameID || a.text == b.text && a.truth == b.truth
	return valueOf(operator == "=" && equal || operator == "<>" && !equal)
}

func holds[T int64 | float64](operator string, a, b T) bool {
	switch operator {
	case "=":
		return a == b
	case "<>":
		return a != b
	case "<":
		return a < b
	case "<=":
		return a <= b
	case ">":
		return a > b
	}
	return a >= b
}

// calculate does arithmetic as Java does, but yields NULL where Java would throw.
func calculate(operator byte, a, b value) value {
	switch to := max(a.width, b.width); {
	case a.kind != number || b.kind != number:
		return value{}
	case to == javaDouble:
		return valueOf(apply(operator, a.promoted(to), b.promoted(to)))
	case to == javaFloat:
		return valueOf(apply(operator, float32(a.promoted(to)), float32(b.promoted(to))))
	case operator == '/' && b.whole == 0:
		return value{}
	case to == javaLong:
		return valueOf(apply(operator, a.whole, b.whole))
	}
	return valueOf(apply(operator, int32(a.whole), int32(b.whole)))
}

func apply[T int32 | int64 | float32 | float64](operator byte, a, b T) T {
	switch operator {
	case '+':
		return a + b
	case '-':
		return a - b
	case '*':
		return a * b
	}
	return a / b
}
