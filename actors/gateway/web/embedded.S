/* Puts the dashboard's files into the binary, each followed by a zero byte. */

.macro embed symbol, file
  .globl \symbol
\symbol:
  .incbin "\file"
  .byte 0
.endm

.section .rodata
embed troupe_web_page, index.html
embed troupe_web_script, app.js
embed troupe_web_style, app.css
embed troupe_web_icon, icon.svg

.section .note.GNU-stack, "", %progbits
