// Yosys techmap rules that spell out every extension and truncation, as linters demand.

(* techmap_celltype = "$add $sub $and $or $xor $eq $ne $lt $le $gt $ge $shl $shr $sshr $shift" *)
module binary(A, B, Y);
  parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 1, B_WIDTH = 1, Y_WIDTH = 1;
  parameter _TECHMAP_CELLTYPE_ = "";
  input [A_WIDTH-1:0] A;
  input [B_WIDTH-1:0] B;
  output [Y_WIDTH-1:0] Y;

  localparam T = _TECHMAP_CELLTYPE_;
  localparam SHIFTS = T == "$shl" || T == "$shr" || T == "$sshr" || T == "$shift";
  localparam COMPARES =
    T == "$eq" || T == "$ne" || T == "$lt" || T == "$le" || T == "$gt" || T == "$ge";
  localparam OPERAND = SHIFTS || A_WIDTH > B_WIDTH ? A_WIDTH : B_WIDTH;
  localparam WA = OPERAND > Y_WIDTH ? OPERAND : Y_WIDTH;
  localparam WB = SHIFTS ? B_WIDTH : WA;
  localparam WY = COMPARES ? Y_WIDTH : WA;
  wire _TECHMAP_FAIL_ = WA == A_WIDTH && WB == B_WIDTH && WY == Y_WIDTH;

  wire [WA-1:0] a = {{WA{A_SIGNED ? A[A_WIDTH-1] : 1'b0}}, A};
  wire [WB-1:0] b = {{WB{B_SIGNED ? B[B_WIDTH-1] : 1'b0}}, B};
  wire [WY-1:0] y;
  assign Y = y;
  (* techmap_chtype = T *)
  _TECHMAP_PLACEHOLDER_
    #(.A_SIGNED(A_SIGNED), .B_SIGNED(B_SIGNED), .A_WIDTH(WA), .B_WIDTH(WB), .Y_WIDTH(WY))
    _TECHMAP_REPLACE_(.A(a), .B(b), .Y(y));
endmodule

(* techmap_celltype = "$logic_not" *)
module is_zero(A, Y);
  parameter A_SIGNED = 0, A_WIDTH = 1, Y_WIDTH = 1;
  input [A_WIDTH-1:0] A;
  output [Y_WIDTH-1:0] Y;
  assign Y = A == {A_WIDTH{1'b0}};
endmodule
