/* A test for parentheses, a counter and a for-each. */
#pragma once

#define CULI_NOTHING(...)
#define CULI_SAME(...) __VA_ARGS__
#define CULI_CAT(a, b) CULI_CAT_(a, b)
#define CULI_CAT_(a, b) a##b
#define CULI_TEXT(...) CULI_TEXT_(__VA_ARGS__)
#define CULI_TEXT_(...) #__VA_ARGS__
#define CULI_FIRST(...) CULI_FIRST_(__VA_ARGS__, ~)
#define CULI_FIRST_(a, ...) a
#define CULI_SECOND(...) CULI_SECOND_(__VA_ARGS__, ~)
#define CULI_SECOND_(a, b, ...) b

/* `yes` if `x` starts with a parenthesis, otherwise `no`. */
#define CULI_IF_PAREN(x, yes, no) CULI_FOUND(CULI_PROBE x, yes, no)
#define CULI_PROBE(...) ~,
#define CULI_FOUND(probe, yes, no) CULI_THIRD(probe, yes, no, ~)
#define CULI_THIRD(a, b, c, ...) c

/* clang-format off */
/* The number of arguments, from 1; 65 stands for any more than 64. */
#define CULI_COUNT(...) CULI_COUNT_(__VA_ARGS__, \
    (64), (63), (62), (61), (60), (59), (58), (57), (56), (55), (54), (53), (52), (51), (50), (49), (48), \
    (47), (46), (45), (44), (43), (42), (41), (40), (39), (38), (37), (36), (35), (34), (33), (32), (31), \
    (30), (29), (28), (27), (26), (25), (24), (23), (22), (21), (20), (19), (18), (17), (16), (15), (14), \
    (13), (12), (11), (10), (9), (8), (7), (6), (5), (4), (3), (2), (1), ~)
#define CULI_COUNT_( \
    _1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, _17, _18, _19, _20, _21, _22, \
    _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, _33, _34, _35, _36, _37, _38, _39, _40, _41, _42, \
    _43, _44, _45, _46, _47, _48, _49, _50, _51, _52, _53, _54, _55, _56, _57, _58, _59, _60, _61, _62, \
    _63, _64, n, ...) \
    CULI_SECOND(CULI_COUNTED n, 65)
#define CULI_COUNTED(n) ~, n
/* clang-format on */

/* EACH_n(f, a, b, ..., ~) is f(n, a) f(n - 1, b) ... */
#define CULI_EACH_0(f, ...)
#define CULI_EACH_1(f, a, ...) f(1, a)
#define CULI_EACH_2(f, a, ...) f(2, a) CULI_EACH_1(f, __VA_ARGS__)
#define CULI_EACH_3(f, a, ...) f(3, a) CULI_EACH_2(f, __VA_ARGS__)
#define CULI_EACH_4(f, a, ...) f(4, a) CULI_EACH_3(f, __VA_ARGS__)
#define CULI_EACH_5(f, a, ...) f(5, a) CULI_EACH_4(f, __VA_ARGS__)
#define CULI_EACH_6(f, a, ...) f(6, a) CULI_EACH_5(f, __VA_ARGS__)
#define CULI_EACH_7(f, a, ...) f(7, a) CULI_EACH_6(f, __VA_ARGS__)
#define CULI_EACH_8(f, a, ...) f(8, a) CULI_EACH_7(f, __VA_ARGS__)
#define CULI_EACH_9(f, a, ...) f(9, a) CULI_EACH_8(f, __VA_ARGS__)
#define CULI_EACH_10(f, a, ...) f(10, a) CULI_EACH_9(f, __VA_ARGS__)
#define CULI_EACH_11(f, a, ...) f(11, a) CULI_EACH_10(f, __VA_ARGS__)
#define CULI_EACH_12(f, a, ...) f(12, a) CULI_EACH_11(f, __VA_ARGS__)
#define CULI_EACH_13(f, a, ...) f(13, a) CULI_EACH_12(f, __VA_ARGS__)
#define CULI_EACH_14(f, a, ...) f(14, a) CULI_EACH_13(f, __VA_ARGS__)
#define CULI_EACH_15(f, a, ...) f(15, a) CULI_EACH_14(f, __VA_ARGS__)
#define CULI_EACH_16(f, a, ...) f(16, a) CULI_EACH_15(f, __VA_ARGS__)
#define CULI_EACH_17(f, a, ...) f(17, a) CULI_EACH_16(f, __VA_ARGS__)
#define CULI_EACH_18(f, a, ...) f(18, a) CULI_EACH_17(f, __VA_ARGS__)
#define CULI_EACH_19(f, a, ...) f(19, a) CULI_EACH_18(f, __VA_ARGS__)
#define CULI_EACH_20(f, a, ...) f(20, a) CULI_EACH_19(f, __VA_ARGS__)
#define CULI_EACH_21(f, a, ...) f(21, a) CULI_EACH_20(f, __VA_ARGS__)
#define CULI_EACH_22(f, a, ...) f(22, a) CULI_EACH_21(f, __VA_ARGS__)
#define CULI_EACH_23(f, a, ...) f(23, a) CULI_EACH_22(f, __VA_ARGS__)
#define CULI_EACH_24(f, a, ...) f(24, a) CULI_EACH_23(f, __VA_ARGS__)
#define CULI_EACH_25(f, a, ...) f(25, a) CULI_EACH_24(f, __VA_ARGS__)
#define CULI_EACH_26(f, a, ...) f(26, a) CULI_EACH_25(f, __VA_ARGS__)
#define CULI_EACH_27(f, a, ...) f(27, a) CULI_EACH_26(f, __VA_ARGS__)
#define CULI_EACH_28(f, a, ...) f(28, a) CULI_EACH_27(f, __VA_ARGS__)
#define CULI_EACH_29(f, a, ...) f(29, a) CULI_EACH_28(f, __VA_ARGS__)
#define CULI_EACH_30(f, a, ...) f(30, a) CULI_EACH_29(f, __VA_ARGS__)
#define CULI_EACH_31(f, a, ...) f(31, a) CULI_EACH_30(f, __VA_ARGS__)
#define CULI_EACH_32(f, a, ...) f(32, a) CULI_EACH_31(f, __VA_ARGS__)
#define CULI_EACH_33(f, a, ...) f(33, a) CULI_EACH_32(f, __VA_ARGS__)
#define CULI_EACH_34(f, a, ...) f(34, a) CULI_EACH_33(f, __VA_ARGS__)
#define CULI_EACH_35(f, a, ...) f(35, a) CULI_EACH_34(f, __VA_ARGS__)
#define CULI_EACH_36(f, a, ...) f(36, a) CULI_EACH_35(f, __VA_ARGS__)
#define CULI_EACH_37(f, a, ...) f(37, a) CULI_EACH_36(f, __VA_ARGS__)
#define CULI_EACH_38(f, a, ...) f(38, a) CULI_EACH_37(f, __VA_ARGS__)
#define CULI_EACH_39(f, a, ...) f(39, a) CULI_EACH_38(f, __VA_ARGS__)
#define CULI_EACH_40(f, a, ...) f(40, a) CULI_EACH_39(f, __VA_ARGS__)
#define CULI_EACH_41(f, a, ...) f(41, a) CULI_EACH_40(f, __VA_ARGS__)
#define CULI_EACH_42(f, a, ...) f(42, a) CULI_EACH_41(f, __VA_ARGS__)
#define CULI_EACH_43(f, a, ...) f(43, a) CULI_EACH_42(f, __VA_ARGS__)
#define CULI_EACH_44(f, a, ...) f(44, a) CULI_EACH_43(f, __VA_ARGS__)
#define CULI_EACH_45(f, a, ...) f(45, a) CULI_EACH_44(f, __VA_ARGS__)
#define CULI_EACH_46(f, a, ...) f(46, a) CULI_EACH_45(f, __VA_ARGS__)
#define CULI_EACH_47(f, a, ...) f(47, a) CULI_EACH_46(f, __VA_ARGS__)
#define CULI_EACH_48(f, a, ...) f(48, a) CULI_EACH_47(f, __VA_ARGS__)
#define CULI_EACH_49(f, a, ...) f(49, a) CULI_EACH_48(f, __VA_ARGS__)
#define CULI_EACH_50(f, a, ...) f(50, a) CULI_EACH_49(f, __VA_ARGS__)
#define CULI_EACH_51(f, a, ...) f(51, a) CULI_EACH_50(f, __VA_ARGS__)
#define CULI_EACH_52(f, a, ...) f(52, a) CULI_EACH_51(f, __VA_ARGS__)
#define CULI_EACH_53(f, a, ...) f(53, a) CULI_EACH_52(f, __VA_ARGS__)
#define CULI_EACH_54(f, a, ...) f(54, a) CULI_EACH_53(f, __VA_ARGS__)
#define CULI_EACH_55(f, a, ...) f(55, a) CULI_EACH_54(f, __VA_ARGS__)
#define CULI_EACH_56(f, a, ...) f(56, a) CULI_EACH_55(f, __VA_ARGS__)
#define CULI_EACH_57(f, a, ...) f(57, a) CULI_EACH_56(f, __VA_ARGS__)
#define CULI_EACH_58(f, a, ...) f(58, a) CULI_EACH_57(f, __VA_ARGS__)
#define CULI_EACH_59(f, a, ...) f(59, a) CULI_EACH_58(f, __VA_ARGS__)
#define CULI_EACH_60(f, a, ...) f(60, a) CULI_EACH_59(f, __VA_ARGS__)
#define CULI_EACH_61(f, a, ...) f(61, a) CULI_EACH_60(f, __VA_ARGS__)
#define CULI_EACH_62(f, a, ...) f(62, a) CULI_EACH_61(f, __VA_ARGS__)
#define CULI_EACH_63(f, a, ...) f(63, a) CULI_EACH_62(f, __VA_ARGS__)
#define CULI_EACH_64(f, a, ...) f(64, a) CULI_EACH_63(f, __VA_ARGS__)
#define CULI_EACH_65(f, ...)
