/* Decides which launches stand where CUDA_LAUNCH may, as a whole statement in host code, and reports. */
#pragma once
#include "file.h"

void judge_launches(file_list files);
