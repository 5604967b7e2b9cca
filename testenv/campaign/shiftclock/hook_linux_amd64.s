#include "textflag.h"

GLOBL kernelClock<>(SB), NOPTR, $8
GLOBL shiftAddress<>(SB), NOPTR, $8

// func hook(shift *byte)
TEXT ·hook(SB), NOSPLIT, $0-8
	MOVQ  runtime·vdsoClockgettimeSym(SB), AX
	TESTQ AX, AX
	JZ    done                                // no vDSO: the campaign reports an unmoved clock
	MOVQ  AX, kernelClock<>(SB)
	MOVQ  shift+0(FP), AX
	MOVQ  AX, shiftAddress<>(SB)
	LEAQ  shifted<>(SB), AX
	MOVQ  AX, runtime·vdsoClockgettimeSym(SB)

done:
	RET

// shifted is clock_gettime(DI, SI) in C's convention. CLOCK_REALTIME is 0.
TEXT shifted<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ  kernelClock<>(SB), AX
	TESTL DI, DI
	JZ    wall
	JMP   AX

wall:
	PUSHQ SI
	CALL  AX
	POPQ  SI
	MOVQ  shiftAddress<>(SB), CX
	MOVQ  (CX), CX
	ADDQ  CX, (SI)
	RET
