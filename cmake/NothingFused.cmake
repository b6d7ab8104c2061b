# Every device gives the same bits only if each sum and product is rounded on its own. An optimiser
# can lose the decoration that says so, as glslc's does in a loop that it unrolls, and then fuses.
# So the binary is checked, whichever glslc built it.

# `words` is a SPIR-V module as "0x07230203,0x00010000,...". An instruction starts with its length
# and opcode in one word, which is far above any id.
function(tamis_require_nothing_fused name words)
    set(id "0x........,")
    # OpFAdd, OpFSub, OpFMul and OpVectorTimesScalar, with their type and result.
    string(REGEX MATCHALL "0x000500(81|83|85|8e),${id}${id}" arithmetic "${words}")
    # OpDecorate with NoContraction.
    string(REGEX MATCHALL "0x00030047,${id}0x0000002a" decorations "${words}")
    list(TRANSFORM arithmetic REPLACE ".*,(0x........),$" "0x00030047,\\1,0x0000002a")
    list(REMOVE_ITEM arithmetic ${decorations} "")
    list(LENGTH arithmetic loose)
    # OpExtInst with Fma or FMix, and OpDot.
    string(REGEX MATCHALL "0x0008000c,${id}${id}${id}0x000000(32|2e)|0x00050094" fused "${words}")
    list(LENGTH fused fused)
    if(loose OR fused)
        message(FATAL_ERROR "The SPIR-V of ${name} has ${fused} fused operations, and ${loose} that "
                            "a driver may fuse. Each sum and product of floats must be EXACT, and "
                            "outside any loop with UNROLL.")
    endif()
endfunction()
