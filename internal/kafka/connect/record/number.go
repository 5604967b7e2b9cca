package record

import (
	"errors"
	"math/big"
	"strconv"
	"strings"
)

// narrowed returns the number as Java's long or double if that keeps its value,
// and otherwise as it is, but for any leading zeros.
func (n exactNumber) narrowed() any {
	text := string(n)
	if !strings.ContainsAny(text, ".eE") {
		if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
			return whole
		}
	} else if f, err := strconv.ParseFloat(text, 64); err == nil {
		var buffer [32]byte
		if digits := n.significantDigits(); digits == exactNumber(strconv.AppendFloat(buffer[:0], f, 'e', -1, 64)).significantDigits() ||
			digits == exactNumber(appendJavaFloat(buffer[:0], f, 64)).significantDigits() {
			return unsignedZero(f)
		}
	}
	digits, negative := strings.CutPrefix(text, "-")
	for len(digits) > 1 && digits[0] == '0' && digits[1] >= '0' && digits[1] <= '9' {
		digits = digits[1:]
	}
	if negative {
		digits = "-" + digits
	}
	return exactNumber(digits)
}

// unsignedZero drops the sign of -0.0, as the BigDecimal does that Java reads it into.
func unsignedZero(f float64) float64 {
	if f == 0 {
		return 0
	}
	return f
}

func (n exactNumber) cutExponent() (digits, exponent string) {
	if i := strings.IndexAny(string(n), "eE"); i >= 0 {
		return string(n[:i]), string(n[i+1:])
	}
	return string(n), "0"
}

func (n exactNumber) significantDigits() string {
	digits, _ := n.cutExponent()
	return strings.Trim(strings.Replace(digits, ".", "", 1), "-0")
}

// decimal fails for an exponent so large that the number is costly to work with.
func (n exactNumber) decimal() (decimal, bool) {
	digits, exponent := n.cutExponent()
	whole, fraction, _ := strings.Cut(digits, ".")
	power, err := strconv.Atoi(exponent)
	unscaled, ok := new(big.Int).SetString(whole+fraction, 10)
	return decimal{unscaled, len(fraction) - power}, ok && err == nil && power <= maxNumberLength && power >= -maxNumberLength
}

// integer returns the number if it is whole, as 7.0 is, and fits the bits.
func (n exactNumber) integer(bits int) (int64, bool) {
	if whole, err := strconv.ParseInt(string(n), 10, bits); err == nil {
		return whole, true
	}
	d, ok := n.decimal()
	if !ok {
		return 0, false
	}
	unscaled, ok := d.unscaledAt(0)
	whole, err := strconv.ParseInt(unscaled.String(), 10, bits)
	return whole, ok && err == nil
}

// unscaledAt fails if the number has more decimal places than the scale.
func (d decimal) unscaledAt(scale int) (*big.Int, bool) {
	shift := scale - d.scale
	factor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(shift, -shift))), nil)
	if shift >= 0 {
		return factor.Mul(factor, d.unscaled), true
	}
	quotient, remainder := new(big.Int).QuoRem(d.unscaled, factor, new(big.Int))
	return quotient, remainder.Sign() == 0
}

// bytesAt returns the unscaled number in the fewest bytes of big-endian two's complement.
func (d decimal) bytesAt(scale int) ([]byte, error) {
	n, ok := d.unscaledAt(scale)
	if !ok {
		return nil, errors.New("a Decimal has more decimal places than its schema's scale")
	}
	negative := n.Sign() < 0
	if negative {
		n.Not(n)
	}
	data := n.FillBytes(make([]byte, n.BitLen()/8+1))
	if negative {
		for i := range data {
			data[i] = ^data[i]
		}
	}
	return data, nil
}

func decimalOfBytes(data []byte, scale int) decimal {
	n := new(big.Int).SetBytes(data)
	if data[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	return decimal{n, scale}
}
