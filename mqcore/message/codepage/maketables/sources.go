package main

// source says how one table is made. Its changes bring ICU's file into line with
// IBM's Java client or, for a code page which that lacks, with the JDK or glibc.
type source struct {
	file string
	// fallbacks keeps the file's substitutes, such as one form of a dash for another.
	fallbacks bool
	// complete adds what the file leaves to a rule.
	complete func(*mapping)
	// changes are in hex: CODE=CHAR maps both ways, CODE>CHAR only decodes,
	// CODE<CHAR only encodes, and CODE- removes.
	changes string
}

const (
	// readsNL makes a line feed of EBCDIC's new line, and writesNL also the reverse.
	readsNL  = "15>0A "
	writesNL = readsNL + "15<0A "
	// asciiControls undoes the rotation of three controls in IBM's PC code pages.
	asciiControls = "1A=1A 1C=1C 7F=7F "
	// These are the client's substitutes for some variant ideographs, beyond IBM's own.
	hostKanji = "54D4<6BE1 5550<6D00 52EC<70FF 53E8<841D 52A1<841F 446E<8F91 547D<92CA 53DA<9B7E"
	pcKanji   = "90E4<551E 93C0<6D00 91CB<6F1E 8BA0<70FF 88A0<8741 FA59<8F91 8A9A<92CA"
	eucKanji  = "C0E6<551E C6C2<6D00 C2CD<6F1E B6A2<70FF B0A2<8741 8FF3B8<8F91 B3FA<92CA"
	// gb18030Of2022 swaps the characters that the standard's edition of 2022 has moved.
	gb18030Of2022 = `
		A6D9=FE10 84318236=E78D A6DA=FE12 84318238=E78E A6DB=FE11 84318237=E78F
		A6DC=FE13 84318239=E790 A6DD=FE14 84318330=E791 A6DE=FE15 84318331=E792 A6DF=FE16 84318332=E793
		A6EC=FE17 84318333=E794 A6ED=FE18 84318334=E795 A6F3=FE19 84318335=E796 FE59=9FB4 82359037=E81E
		FE61=9FB5 82359038=E826 FE66=9FB6 82359039=E82B FE67=9FB7 82359130=E82C FE6D=9FB8 82359131=E832
		FE7E=9FB9 82359132=E843 FE90=9FBA 82359133=E854 FEA0=9FBB 82359134=E864`
	// arabicShapes are the presentation forms that the client has in place of plain letters.
	arabicShapes = `
		83=F8F6 84=F8F5 85=F8F4 86=F8F7 A1=F8FA A2=F8F9 A3=F8F8 A5=F8FB C1=FE80 C2=FE81 C3=FE83 C4=FE85 C5=FE87 C6=FE89
		C7=FE8D C8=FE8F C9=FE93 CA=FE95 CB=FE99 CC=FE9D CD=FEA1 CE=FEA5 CF=FEA9 D0=FEAB D1=FEAD D2=FEAF D3=FEB1 D4=FEB5
		D5=FEB9 D6=FEBD D7=FEC3 D8=FEC7 D9=FEC9 DA=FECD E1=FED1 E2=FED5 E3=FED9 E4=FEDD E5=FEE1 E6=FEE5 E7=FEEB E8=FEED
		E9=FEEF EA=FEF1 EB=FE70 EC=FE72 ED=FE74 EE=FE76 EF=FE78 F0=FE7A F1=FE7C F2=FE7E F6=F8FC`
)

var sources = map[int]source{
	// EBCDIC.
	273:   {file: "ibm-273_P100-1999", changes: writesNL},
	277:   {file: "ibm-277_P100-1999", changes: writesNL},
	278:   {file: "ibm-278_P100-1999", changes: writesNL},
	280:   {file: "ibm-280_P100-1999", changes: writesNL},
	284:   {file: "ibm-284_P100-1999", changes: writesNL},
	285:   {file: "ibm-285_P100-1999", changes: writesNL},
	290:   {file: "ibm-290_P100-1995", fallbacks: true, changes: readsNL},
	297:   {file: "ibm-297_P100-1999", changes: writesNL},
	420:   {file: "ibm-420_X110-1999", fallbacks: true, changes: writesNL},
	424:   {file: "ibm-424_P100-1995", changes: writesNL},
	500:   {file: "ibm-500_P100-1999", changes: writesNL},
	803:   {file: "ibm-803_P100-1999", changes: readsNL},
	833:   {file: "ibm-833_P100-1995", fallbacks: true, changes: readsNL},
	836:   {file: "ibm-836_P100-1995", changes: writesNL},
	838:   {file: "ibm-838_P100-1995", changes: writesNL},
	870:   {file: "ibm-870_P100-1999", changes: writesNL},
	871:   {file: "ibm-871_P100-1999", changes: writesNL},
	875:   {file: "ibm-875_P100-1995", changes: writesNL},
	918:   {file: "ibm-918_P100-1995", changes: writesNL},
	1025:  {file: "ibm-1025_P100-1995", changes: writesNL},
	1026:  {file: "ibm-1026_P100-1995", changes: writesNL + "9A=AA"},
	1027:  {file: "ibm-1027_P100-1995", changes: writesNL},
	1097:  {file: "ibm-1097_P100-1995", changes: readsNL},
	1112:  {file: "ibm-1112_P100-1995", changes: writesNL},
	1122:  {file: "ibm-1122_P100-1999", changes: writesNL + "BC=203E"},
	1123:  {file: "ibm-1123_P100-1995", changes: writesNL},
	1130:  {file: "ibm-1130_P100-1997", changes: readsNL},
	1132:  {file: "ibm-1132_P100-1997", changes: readsNL},
	1137:  {file: "ibm-1137_P100-1999", changes: readsNL},
	1141:  {file: "ibm-1141_P100-1997", changes: writesNL},
	1142:  {file: "ibm-1142_P100-1997", changes: writesNL},
	1143:  {file: "ibm-1143_P100-1997", changes: writesNL},
	1144:  {file: "ibm-1144_P100-1997", changes: writesNL},
	1145:  {file: "ibm-1145_P100-1997", changes: writesNL},
	1146:  {file: "ibm-1146_P100-1997", changes: writesNL},
	1147:  {file: "ibm-1147_P100-1997", changes: writesNL},
	1148:  {file: "ibm-1148_P100-1997", changes: writesNL},
	1149:  {file: "ibm-1149_P100-1997", changes: writesNL},
	1153:  {file: "ibm-1153_P100-1999", changes: readsNL + "AC<D0"},
	1154:  {file: "ibm-1154_P100-1999", changes: readsNL},
	1155:  {file: "ibm-1155_P100-1999", changes: readsNL + "9A=AA"},
	1156:  {file: "ibm-1156_P100-1999", changes: readsNL},
	1157:  {file: "ibm-1157_P100-1999", changes: readsNL + "BC<203E"},
	1158:  {file: "ibm-1158_P100-1999", changes: readsNL},
	1160:  {file: "ibm-1160_P100-1999", changes: readsNL},
	1164:  {file: "ibm-1164_P100-1999", changes: readsNL + "AC<D0 BC<203E"},
	1166:  {file: "ibm-1166_P100-2002", changes: writesNL},
	4517:  {file: "ibm-4517_P100-2005", fallbacks: true, changes: readsNL},
	4899:  {file: "ibm-4899_P100-1998", changes: readsNL},
	4971:  {file: "ibm-4971_P100-1999", changes: readsNL + "DD<B7 BD<3D5"},
	5123:  {file: "ibm-5123_P100-1999", changes: readsNL},
	8482:  {file: "ibm-8482_P100-1999", changes: readsNL},
	12712: {file: "ibm-12712_P100-1998", changes: readsNL},
	16804: {file: "ibm-16804_X110-1999", fallbacks: true, changes: readsNL},

	// PC, ISO and others that extend ASCII.
	737:  {file: "java-Cp737-1.3_P"},
	775:  {file: "java-Cp775-1.3_P"},
	856:  {file: "java-Cp856-1.3_P"},
	857:  {file: "java-Cp857-1.3_P"},
	861:  {file: "java-Cp861-1.3_P"},
	864:  {file: "java-Cp864-1.3_P"},
	868:  {file: "java-Cp868-1.3_P"},
	869:  {file: "java-Cp869-1.3_P"},
	922:  {file: "java-Cp922-1.3_P"},
	1098: {file: "java-Cp1098-1.3_P"},
	874:  {file: "ibm-874_P100-1995", changes: asciiControls + "80=20AC"},
	901:  {file: "ibm-901_P100-1999", fallbacks: true},
	902:  {file: "ibm-902_P100-1999", fallbacks: true},
	921:  {file: "ibm-921_P100-1995"},
	1006: {file: "ibm-1006_P100-1995"},
	1124: {file: "ibm-1124_X100-1996"},
	1129: {file: "ibm-1129_P100-1997", fallbacks: true},
	1133: {file: "ibm-1133_P100-1997"},
	1161: {file: "ibm-1161_P100-1999"},
	1162: {file: "ibm-1162_P100-1999"},
	1163: {file: "ibm-1163_P100-1999", changes: "D0<D0 AF<203E"},
	1167: {file: "ibm-1167_P100-2002"},
	1168: {file: "ibm-1168_P100-2002"},
	4909: {file: "ibm-4909_P100-1999", changes: "B7<B7 F6<3D5"},
	9448: {file: "ibm-9448_X100-2005", fallbacks: true},
	1046: {file: "ibm-1046_X110-1999", changes: arabicShapes},
	1051: {file: "glibc-HP_ROMAN8-2.1.2", changes: "F6=AD A8=2CA"},
	1125: {file: "glibc-CP1125-2.3.3"},

	// Japanese.
	930:   {file: "ibm-930_P120_P12A-2006_U2", fallbacks: true, changes: writesNL + "4260=2212 4260<FF0D " + hostKanji},
	932:   {file: "ibm-942_P12A-1999", fallbacks: true, changes: asciiControls + pcKanji},
	939:   {file: "ibm-939_P120_P12A-2005_U2", fallbacks: true, changes: writesNL + hostKanji},
	942:   {file: "ibm-942_P120-1999", fallbacks: true, changes: pcKanji},
	943:   {file: "ibm-943_P14A-1999", fallbacks: true, changes: asciiControls},
	1390:  {file: "ibm-1390_P110-2003", fallbacks: true, changes: readsNL},
	1399:  {file: "ibm-1399_P110-2003", fallbacks: true, changes: readsNL},
	33722: {file: "ibm-33722_P120-1999", fallbacks: true, changes: eucKanji},

	// Korean.
	933:  {file: "ibm-933_P110-1999", fallbacks: true, changes: readsNL},
	949:  {file: "java-Cp949-1.3_P", fallbacks: true},
	970:  {file: "ibm-970_P110-1999", fallbacks: true},
	1363: {file: "windows-949-2000", changes: "80- FF-"},
	1364: {file: "ibm-1364_P110-2007", fallbacks: true, changes: readsNL},

	// Chinese.
	935:  {file: "ibm-935_P110-1999", fallbacks: true, changes: writesNL},
	936:  {file: "windows-936-2000", changes: "80- FF- A2E3=20AC A892=2641"},
	937:  {file: "ibm-937_P110-1999", fallbacks: true, changes: writesNL},
	948:  {file: "ibm-948_P110-1999", fallbacks: true, changes: asciiControls},
	950:  {file: "ibm-950_P110-1999", fallbacks: true, changes: asciiControls},
	964:  {file: "ibm-964_P110-1999", fallbacks: true},
	1371: {file: "ibm-1371_P100-1999", fallbacks: true, changes: readsNL},
	1381: {file: "java-Cp1381-1.3_P", fallbacks: true},
	1383: {file: "ibm-1383_X110-1999", fallbacks: true, changes: "A1A4<8EA2 FEEE<F83D FEF4<F83E"},
	1386: {file: "windows-936-2000", changes: "FF- A2E3- A2E3>20AC"},
	1388: {file: "ibm-1388_P103-2001", fallbacks: true, changes: readsNL},
	5488: {file: "gb-18030-2000", fallbacks: true, changes: gb18030Of2022, complete: addGB18030Ranges},
}
